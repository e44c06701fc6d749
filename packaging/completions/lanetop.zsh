#compdef lanetop
# Completion for lanetop. The candidates come from lanetop's own help and lists, so they include every plugin and preset.

local program=${~words[1]} line flag action
local -a help verbs specs match mbegin mend

_lanetop_words() {
	compset -P '*[,+]'
	compadd -- $@
}

_lanetop_names() {
	_lanetop_words ${(f)"$($program list $1 --csv 2>/dev/null | sed 1d | cut -d, -f3)"}
}

local -i end=$words[(i)--]
if ((end < CURRENT)); then
	shift $end words
	((CURRENT -= end))
	_normal
	return
fi

help=(${(f)"$($program --help 2>/dev/null)"})
verbs=(${${${(M)help:#lanetop [a-z]##(| [\[A-Z]*)}#lanetop }%% *})
if ((CURRENT > 2 && $verbs[(Ie)$words[2]])); then
	help=(${(f)"$($program $words[2] --help)"})
	shift words
	((CURRENT--))
elif ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
	compadd -a verbs
fi

for line in $help; do
	[[ $line =~ '^  ((-., )?-[-a-zA-Z]+)( ([^ ]+))?  +(.*)' ]] || continue
	case $match[1] in
	--preset) action='{_lanetop_names presets}' ;;
	--plugins) action='{_lanetop_names plugins}' ;;
	--view) action='{_lanetop_names views}' ;;
	-e | --event) action='{_lanetop_names events}' ;;
	*--pid) action=_pids ;;
	--format | --call-graph | --sort) action="{_lanetop_words ${${${${${match[5]#*by }//\([^\)]#\)}//\[*\]}// or / }//,}}" ;;
	--of) action='(markers syscalls waits frames all)' ;;
	--tree) action="(${match[4]//\|/ })" ;;
	*) action=_files ;;
	esac
	for flag in ${(s:, :)match[1]}; do
		specs+=("*${flag}[${match[5]//(#m)[\[\]]/\\$MATCH}]${match[4]:+:${match[4]//:/\\:}:$action}")
	done
done

case $words[1] in
list) specs+=(':what:(events plugins presets views)') ;;
view | diff) specs+=('*:recording:_files') ;;
*) specs+=('*::command:_normal') ;;
esac
_arguments -S $specs
