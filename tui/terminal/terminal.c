/* Sets up curses, decodes keys and mouse events, and detects a connection that is too slow. */
#include "tui/terminal/terminal.h"

#include <curses.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/process/signals.h"
#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "tui/terminal/actions.h"
#include "tui/terminal/guard.h"

#include <term.h> /* This comes last, because it defines macros such as "columns". */

/*
 * curses reports mouse drags on only a few terminal types, so this file turns the mouse on and
 * decodes its events itself.
 */
#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_FOLLOW "\033[?1003h"
#define MOUSE_OFF "\033[?1003l\033[?1006l\033[?1002l\033[?1000l"
#define KEY_MOUSE_SGR (KEY_MAX + 1000)
#define KEY_MOUSE_X10 (KEY_MAX + 1001)
#define KEY_ACK (KEY_MAX + 1002)
#define KEY_FEATURES (KEY_MAX + 1003)
#define REST_OF_SEQUENCE_MS 200

/*
 * ssh and adb can buffer megabytes of output, so only a reply from the terminal itself proves that
 * a screen update has arrived. The "device status report" serves as this acknowledgement.
 */
#define REQUEST_ACK "\033[5n"
#define REQUEST_FEATURES "\033[c" /* the "primary device attributes" */
#define FEATURE_SIXEL 4
#define ACK "\033[0n"
#define MAX_MISSING_ACKS 2
#define ACK_TIMEOUT_NS (10 * SECOND)
#define ACK_TIMEOUT_AT_EXIT_NS (3 * SECOND)
/*
 * A terminal may never send one, so the first is awaited only this long after its request. It is
 * requested before anything is drawn, so that it does not queue behind a whole screen.
 */
#define FIRST_ACK_TIMEOUT_NS (500 * MS)

static bool can_move_cursor(const char *type)
{
	int found;
	if (!type || setupterm(type, STDOUT_FILENO, &found) != OK)
		return false;
	bool can = tigetstr("cup") != NULL;
	del_curterm(cur_term);
	return can;
}

/*
 * Returns the terminal type to use. If terminfo does not know TERM, the terminal is most likely
 * compatible with xterm.
 */
static const char *usable_type(void)
{
	const char *types[] = { getenv("TERM"), "xterm", "vt100" };
	for (size_t i = 0; i < COUNT_OF(types) && !(types[0] && strcmp(types[0], "dumb") == 0); i++)
		if (can_move_cursor(types[i]))
			return types[i];
	return NULL;
}

static FILE *open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

int terminal_check(struct error *error)
{
	if (!usable_type())
		return error_set(
			error, -ENOTTY,
			"this terminal cannot show the screen; set TERM, or use --headless");
	FILE *in = open_keyboard();
	if (!in)
		return error_set(
			error, -ENOTTY,
			"there is no terminal to read keys from; use ssh -t, or --headless");
	if (in != stdin)
		fclose(in);
	return 0;
}

/*
 * Terminals often send key sequences that differ from their terminfo entry, so the common ones are
 * added.
 */
static void define_usual_keys(void)
{
	static const struct {
		const char *sequence;
		int code;
	} keys[] = {
		{ "\033[A", KEY_UP },     { "\033[B", KEY_DOWN },    { "\033[C", KEY_RIGHT },
		{ "\033[D", KEY_LEFT },   { "\033[H", KEY_HOME },    { "\033[F", KEY_END },
		{ "\033OH", KEY_HOME },   { "\033OF", KEY_END },     { "\033[1~", KEY_HOME },
		{ "\033[4~", KEY_END },   { "\033[5~", KEY_PPAGE },  { "\033[6~", KEY_NPAGE },
		{ "\033OP", KEY_F(1) },   { "\033OQ", KEY_F(2) },    { "\033OR", KEY_F(3) },
		{ "\033OS", KEY_F(4) },   { "\033[11~", KEY_F(1) },  { "\033[12~", KEY_F(2) },
		{ "\033[13~", KEY_F(3) }, { "\033[14~", KEY_F(4) },  { "\033[15~", KEY_F(5) },
		{ "\033[17~", KEY_F(6) }, { "\033[18~", KEY_F(7) },  { "\033[19~", KEY_F(8) },
		{ "\033[20~", KEY_F(9) }, { "\033[21~", KEY_F(10) },
	};
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!key_defined(keys[i].sequence))
			define_key(keys[i].sequence, keys[i].code);
	define_key(NULL, KEY_MOUSE);
	define_key("\033[<", KEY_MOUSE_SGR);
	define_key("\033[M", KEY_MOUSE_X10);
	define_key(ACK, KEY_ACK);
	define_key("\033[?", KEY_FEATURES);
}

static void take_over(struct terminal *terminal)
{
	static const char *const resets[] = { "sgr0", "rmkx", "cnorm", "rmcup" };
	refresh();
	SCOPED(buffer_free) struct buffer reset = { 0 };
	if (terminal->mouse) {
		file_write_all(STDOUT_FILENO, MOUSE_ON, strlen(MOUSE_ON));
		buffer_add_text(&reset, MOUSE_OFF);
	}
	for (size_t i = 0; i < COUNT_OF(resets); i++) {
		const char *sequence = tigetstr(resets[i]);
		if (sequence) /* A padding specification such as "$<5>" is left out. */
			buffer_add(&reset, sequence, strcspn(sequence, "$"));
	}
	guard_arm(fileno(terminal->in), &terminal->original, buffer_text(&reset));
	terminal_request_ack(terminal);
}

/*
 * Reads the acknowledgements that are still on their way. Otherwise the shell would receive them as
 * typed input.
 */
static void await_acks(struct terminal *terminal)
{
	struct pollfd keys = { fileno(terminal->in), POLLIN, 0 };
	int64_t deadline_ns = terminal->sends_acks ? clock_now_ns() + ACK_TIMEOUT_AT_EXIT_NS
						   : terminal->requested_ns + FIRST_ACK_TIMEOUT_NS;
	while (terminal->missing_acks && poll(&keys, 1, clock_timeout_ms(deadline_ns)) > 0 &&
	       keys.revents == POLLIN && clock_now_ns() < deadline_ns)
		terminal_read(terminal, &(struct input){ 0 });
	terminal->missing_acks = terminal->sends_acks ? 0 : MAX_MISSING_ACKS;
}

void terminal_give_back(struct terminal *terminal)
{
	if (isendwin())
		return;
	await_acks(terminal);
	if (terminal->mouse)
		file_write_all(STDOUT_FILENO, MOUSE_OFF, strlen(MOUSE_OFF));
	terminal->follows_mouse = false;
	endwin();
	guard_disarm();
}

int terminal_open(struct terminal *terminal, bool mouse, int64_t escape_delay_ns,
		  struct error *error)
{
	/* curses does not install its own handler for a signal that already has one. */
	signals_catch(SIGTSTP);
	signals_catch(SIGWINCH);
	terminal->in = open_keyboard();
	if (terminal->in && tcgetattr(fileno(terminal->in), &terminal->original) == 0)
		terminal->curses = newterm(usable_type(), stdout, terminal->in);
	if (!terminal->curses)
		return error_set(error, -ENOTTY, "cannot take over the terminal; use --headless");
	terminal->mouse = mouse && tigetstr("kmous");
	raw();
	noecho();
	nonl();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	typeahead(-1);
	curs_set(0);
	set_escdelay((int)(escape_delay_ns / MS));
	define_usual_keys();
	take_over(terminal);
	return 0;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->curses) {
		/* After SIGSTOP, the terminal may have to be restored from the background. */
		signal(SIGTTOU, SIG_IGN);
		terminal->missing_acks = terminal_is_in_background() ? 0 : terminal->missing_acks;
		terminal_give_back(terminal);
		signal(SIGTTOU, SIG_DFL);
		delscreen(terminal->curses);
	}
	if (terminal->in && terminal->in != stdin)
		fclose(terminal->in);
	signal(SIGTSTP, SIG_DFL);
}

void terminal_take_again(struct terminal *terminal)
{
	take_over(terminal);
	terminal_resize();
}

bool terminal_is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);
	return foreground > 0 && foreground != getpgrp();
}

bool terminal_stop_job(void)
{
	signals_catch(SIGCONT);
	signals_take(SIGCONT);
	signal(SIGTSTP, SIG_DFL);
	kill(0, SIGTSTP);
	signals_catch(SIGTSTP);
	return signals_take(SIGCONT);
}

/* Ctrl-C reaches lanetop too, but is meant for the other program. */
int terminal_run(struct terminal *terminal, const char *const *words)
{
	terminal_give_back(terminal);
	int status = spawn_wait(spawn(words, STDOUT_FILENO, STDOUT_FILENO));
	signals_take(SIGINT);
	terminal_take_again(terminal);
	return status;
}

void terminal_follow_mouse(struct terminal *terminal, bool follows)
{
	const char *sequence = follows ? MOUSE_FOLLOW : MOUSE_OFF MOUSE_ON;
	if (terminal->mouse && follows != terminal->follows_mouse)
		file_write_all(STDOUT_FILENO, sequence, strlen(sequence));
	terminal->follows_mouse = follows;
}

bool terminal_ask_features(struct terminal *terminal)
{
	if (terminal->has_asked_features)
		return false;
	file_write_all(STDOUT_FILENO, REQUEST_FEATURES, strlen(REQUEST_FEATURES));
	return terminal->has_asked_features = true;
}

void terminal_resize(void)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

static struct input mouse_input(int button, int x, int y, bool released)
{
	struct input input = { INPUT_OTHER, 0, x - 1, y - 1 };
	button &= ~0x1c; /* Ignores Shift, Alt and Ctrl. */
	if (button == 64 || button == 65)
		input.kind = button == 64 ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
	else if (button == 3 || (button == 0 && released))
		input.kind = INPUT_RELEASE;
	else if (button == 35)
		input.kind = INPUT_HOVER;
	else if (button == 0 || button == 32)
		input.kind = button ? INPUT_DRAG : INPUT_PRESS;
	return input;
}

/*
 * Reads the rest of a mouse event. The SGR form is "button;x;y" followed by M or m. The older X10
 * form is three bytes, each with 32 added.
 */
static struct input read_mouse(bool sgr)
{
	int numbers[3] = { 0 };
	int last = 0;
	timeout(REST_OF_SEQUENCE_MS);
	for (size_t at = 0; at < COUNT_OF(numbers) && (last = getch()) != ERR;)
		if (!sgr)
			numbers[at++] = last - ' ';
		else if (last >= '0' && last <= '9')
			numbers[at] = numbers[at] % 10000 * 10 + last - '0';
		else
			at = last == ';' ? at + 1 : COUNT_OF(numbers);
	timeout(0);
	return last == ERR ? (struct input){ .kind = INPUT_OTHER }
			   : mouse_input(numbers[0], numbers[1], numbers[2], sgr && last == 'm');
}

/*
 * Reads the rest of the list. Its first number is the terminal's model, and "c" ends it. tmux is
 * model 1, and claims to have sixels whether or not the terminal around it does.
 */
static struct input read_features(struct terminal *terminal)
{
	timeout(REST_OF_SEQUENCE_MS);
	for (int model = 0, number = 0, last = ';'; last == ';' || (last >= '0' && last <= '9');) {
		last = getch();
		bool is_digit = last >= '0' && last <= '9';
		terminal->has_sixel |= !is_digit && model > 1 && number == FEATURE_SIXEL;
		model = is_digit || model ? model : number;
		number = is_digit ? number % 10000 * 10 + last - '0' : 0;
	}
	timeout(0);
	return (struct input){ .kind = INPUT_OTHER };
}

bool terminal_read(struct terminal *terminal, struct input *input)
{
	wint_t key;
	int kind;
	while ((kind = get_wch(&key)) == KEY_CODE_YES && key == KEY_ACK) {
		terminal->sends_acks = true;
		terminal->missing_acks -= terminal->missing_acks > 0;
	}
	if (kind == ERR)
		return false;
	*input = (struct input){ .kind = INPUT_KEY,
				 .key = kind == KEY_CODE_YES ? FUNCTION_KEY((int)key) : (int)key };
	if (input->key == FUNCTION_KEY(KEY_MOUSE_SGR) || input->key == FUNCTION_KEY(KEY_MOUSE_X10))
		*input = read_mouse(key == KEY_MOUSE_SGR);
	else if (input->key == FUNCTION_KEY(KEY_FEATURES))
		*input = read_features(terminal);
	else if (input->key == '\n' || input->key == FUNCTION_KEY(KEY_ENTER))
		input->key = '\r';
	else if (input->key == '\b' || input->key == 0x7f)
		input->key = FUNCTION_KEY(KEY_BACKSPACE);
	return true;
}

void terminal_request_ack(struct terminal *terminal)
{
	/* A terminal that has never replied is not asked again and again. */
	if (terminal->missing_acks >= MAX_MISSING_ACKS && !terminal->sends_acks)
		return;
	file_write_all(STDOUT_FILENO, REQUEST_ACK, strlen(REQUEST_ACK));
	terminal->missing_acks++;
	terminal->requested_ns = clock_now_ns();
}

bool terminal_is_behind(struct terminal *terminal)
{
	int waiting_bytes;
	int64_t waited_ns = clock_now_ns() - terminal->requested_ns;
	if (terminal->sends_acks && waited_ns > ACK_TIMEOUT_NS)
		terminal->missing_acks = 0;
	bool may_reply = terminal->sends_acks || waited_ns < FIRST_ACK_TIMEOUT_NS;
	return (may_reply && terminal->missing_acks >= MAX_MISSING_ACKS) ||
	       poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, 0) == 0 ||
	       (ioctl(STDOUT_FILENO, TIOCOUTQ, &waiting_bytes) == 0 && waiting_bytes > 512);
}

/* The fonts of the Linux console lack the partial blocks, and a VT terminal has no UTF-8. */
bool terminal_has_blocks(void)
{
	const char *type = termname();
	return !text_starts_with(type, "linux") &&
	       !(text_starts_with(type, "vt") && isdigit((unsigned char)type[2]));
}
