"""Waits on the screen: lanes, panes, details and the keys that lead between them."""
import re

import pytest
from requirements import require
from test_findings import fake_sysfs
from test_screen import cursor_column, move_cursor


@pytest.fixture
def contended(kit, terminal):
    require("root")
    terminal.start("--ascii", "--sysfs", fake_sysfs(kit, None), kit.workload("contend"), "mutex", 200000, 0.8,
                   size=(120, 40), who="root")
    terminal.wait(r"ENDED[\s\S]*\[8 Findings\][\s\S]*Waiting for queue_mu")
    return terminal


@pytest.mark.threads
def test_from_the_finding_to_the_holders_stack(contended):
    assert re.search("[12]{10}", contended.lane("queue_mu")) and "LLLLL" in contended.lane("short")
    contended.keys("Tab", "/", *"Waiting for queue", "Enter", "Enter")
    contended.wait(r"\[4 Locks\].*\n.*lock queue_mu.*\n.*\n>holder .* long +rebalance\n[\s\S]*waiter .* short +pop_job")
    contended.keys("Enter")
    contended.wait(r"long \(\d+\) held it, and unlocked in rebalance\n Stack +\S*(lll|mutex_unlock)[\s\S]* rebalance\n")
    contended.keys("Escape")
    contended.wait("^>holder")
    contended.keys("Escape")
    contended.wait(r"^> .* queue_mu +mutex +\d+% long in rebalance")
    contended.keys("Escape")
    contended.wait(r"\[8 Findings\]")

    contended.keys("9")
    contended.wait(r"short +mutex +queue_mu +pop_job")
    contended.keys("5")
    contended.wait(r"0 idle .*\n +1 (serial|the only CPU) ")
    contended.keys("j", "Enter")
    contended.wait(r"\[1 Hotspots\].*\n.*only while 1 ran[\s\S]*(rebalance|clock_gettime)")
    contended.keys("u", "3")
    contended.wait(r"short .*LL.* queue_mu")
    for heading in ("COUNT +MEAN +LONGEST", "SHARE OF THE CPU", "HEAVY v +MEDIUM +LIGHT"):
        contended.keys("t")
        contended.wait(heading)
    contended.keys("x")
    contended.wait(r"\[2 Flame\].*\n.*, off CPU[\s\S]*pop_job[\s\S]*\[mutex\]")
    contended.keys("x")
    contended.wait(r"on and off CPU[\s\S]*rebalance")
    contended.keys("x")
    contended.wait("off CPU", absent=True)


def test_a_filter_is_for_the_rows_alone(contended):
    contended.keys("9", "Tab", "\\", *"queue_mu", "Enter")
    contended.wait(r"filter: queue_mu.*\n.*\n>.* queue_mu")
    contended.keys("Enter")
    contended.wait(r"^ Stack [\s\S]* (pop_job|rebalance)\n")
    contended.keys("Escape")
    contended.wait(r"^>.* queue_mu")
    contended.keys("\\", "x", "Enter")
    contended.wait("No row matches the filter")


def test_details_of_a_wait_and_the_way_to_its_waker(contended):
    contended.keys("/", *"short", "Enter")
    cells = contended.wait(r"^> +\+ short[^|]*\|(.*)\|")[1]
    move_cursor(contended, cells.index("L" * 12) + 6 - cursor_column(contended))
    contended.keys("Enter")
    contended.wait(r"short \(\d+\): waits .* for queue_mu, held by \w+ .*\n Time +[\d.]+s to [\d.]+s\n State +sleeping for .*\n"
                   r" Woken by +(long|short) .*\n Around it +running .* before, and runnable .* after\n Priority +\d+ .*\n"
                   r" Process +contend \(\d+\), thread short .*\n Wait +mutex at 0x.*\n Blocked at .*\n(.*\n)?.*pop_job")
    waiter = contended.wait(r"^> +\+ short \((\d+)\)")[1]
    contended.keys("[")
    contended.wait(rf"^> +\+ short \({waiter}\)", absent=True)
    contended.wait(r"^ CPU +\d+, at 18\d\d MHz\n State +running")
    contended.keys("]")
    contended.wait(rf"^> +\+ short \({waiter}\)[\s\S]*State +runnable")
    contended.keys(",")
    contended.wait("State +sleeping")
    contended.keys(".", ".")
    contended.wait("State +running")


def test_what_was_not_measured_is_not_said_to_be_absent(kit, terminal):
    terminal.start("--plugins", "thread_states", "true")
    terminal.wait("ENDED")
    terminal.keys("4")
    terminal.wait(r"\[4 Locks\].*\n.*\n No plugin")
    assert "No thread waited" not in terminal.text()


def test_a_deadlock_shows_live_at_80_columns(kit, terminal):
    terminal.start(kit.workload("waits"), "deadlock", 60, who="refused")
    terminal.wait(r"LIVE[\s\S]*Deadlock: ")
    terminal.wait(r"audit.*LLL")
    terminal.keys("Tab", "Enter", "O")
    terminal.wait(r"(^ (audit|transfer) \(\d+\) has waited .* for \w+_mu, held by .*\n"
                  r" Stack(.*\n){1,3} +take_both\n +\2\n(.*\n){0,3}){2}")
    terminal.keys("!")
    terminal.wait("Waits are polled")
