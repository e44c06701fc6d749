"""The names of the stubs through which a program calls functions in other modules."""
import re

import pytest
from linked_program import LinkedProgram

SOURCE = 'namespace shape { int area(int); }\nextern "C" int plain();\nint use() { return shape::area(plain()) + 1; }\n'


@pytest.mark.parametrize("flags", ["-m64", "-m32", "-m32 -fcf-protection -Wl,-z,ibtplt"])
def test_a_stub_has_the_name_of_its_function(kit, flags):
    program = LinkedProgram(kit, f"gcc {flags} -O2 -fPIC -shared -nostdlib -Wl,--build-id -o p p.cpp", {"p.cpp": SOURCE})
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", program.run("objdump -d p"), re.M)
    program.addresses |= {name: int(address, 16) for address, name in stubs}
    assert program.names_at("plain@plt", "plain@plt+6", "_ZN5shape4areaEi@plt") == ["plain@plt"] * 2 + ["shape::area(int)@plt"]
