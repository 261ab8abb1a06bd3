# Completion for bash. Commands and flags come from --help, and tools from `cmdbridge check`.

_cmdbridge_tools() {
	"$1" check 2>/dev/null | sed -n 's/^  \([A-Za-z0-9_.:-]*\)  .*/\1/p'
}

_cmdbridge() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words='' i

	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -- ]] || return
	done
	((COMP_CWORD > 1)) || command=
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

	case $previous in
	--auth) words='token none' ;;
	--command) words=$(_cmdbridge_tools "$program") ;;
	--outcome) words=$("$program" log --outcome '' 2>&1 | sed 's/.*: //') ;;
	--follow | --json | --raw | --ping | [!-]*)
		case $command,$word in
		*,-*) words=$("$program" ${command:+"$command"} --help | grep -oE -- '--[a-z-]+') ;;
		,*) words=$("$program" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p') ;;
		call,* | check,*) words=$(_cmdbridge_tools "$program") ;;
		client-config,*) words='claude codex' ;;
		esac
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word" | sort -u)
}

complete -o default -F _cmdbridge cmdbridge
