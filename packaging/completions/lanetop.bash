# shellcheck shell=bash
# Completion for lanetop. The candidates come from lanetop's own help and lists, so they include every plugin and preset.

_lanetop_names() {
	"$program" list "$1" --csv 2>/dev/null | sed 1d | cut -d, -f3
}

# Prints the possible values of a flag, whose line in the help is $1. Prints nothing for a path or free text.
_lanetop_values() {
	case $1 in
	*' --preset '*) _lanetop_names presets ;;
	*' --plugins '*) _lanetop_names plugins ;;
	*' --view '*) _lanetop_names views ;;
	'  -e '* | *' --event '*) _lanetop_names events ;;
	*' --pid '*) cat /proc/[0-9]*/comm 2>/dev/null | grep -x '[[:alnum:]_.+-]*' ;;
	*' --format '* | *' --call-graph '* | *' --sort '*)
		sed -E 's/\[[^]]*\]| \([^)]*\)//g; s/.*(  |Rows by )//; s/,| or / /g' <<<"$1" ;;
	*' --of '*) echo markers syscalls waits frames all ;;
	*' --tree '*) echo caller callee ;;
	esac
}

_lanetop() {
	local program=${1/#\~/$HOME} word=$2 help line='' words command=() at
	help=$("$program" --help 2>/dev/null)
	words=$(sed -n 's/^lanetop \([a-z]*\)\( [[A-Z].*\)\{0,1\}$/\1/p' <<<"$help")
	if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$words"; then
		command=("${COMP_WORDS[1]}")
		help=$("$program" "${command[@]}" --help)
	fi
	for ((at = 1; at < COMP_CWORD; at++)); do
		if [[ ${COMP_WORDS[at]} == -- ]]; then
			if ((at + 1 == COMP_CWORD)); then mapfile -t COMPREPLY < <(compgen -c -- "$word"); fi
			return
		fi
	done
	[[ ! $3 =~ ^-[-a-zA-Z]+$ ]] || line=$(grep -E -m1 -- "^  (-., )?$3(, --[a-z-]+)? [^ ]" <<<"$help")
	if [[ $line ]]; then
		words=$(_lanetop_values "$line")
	elif [[ $word == -* ]]; then
		words=$(grep -oE '^  (-., )?-[-a-zA-Z]+' <<<"$help" | tr -d ,)
	elif [[ ${command[*]} == list ]]; then
		words='events plugins presets views'
	elif ((COMP_CWORD > 1)); then
		words=
	fi
	mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*[,+]}"}" -W "$words" -- "${word##*[,+]}")
}

complete -o default -F _lanetop lanetop
