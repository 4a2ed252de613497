# Completion of probe for bash. `probe --complete` does the work.
# shellcheck disable=SC2034 # _init_completion sets prev

_probe() {
	local cur prev words cword answer kept
	_init_completion -n '=:@' || return

	words=("${words[@]:0:cword}" "$cur")
	words=("${words[@]//[\'\"\\]/}")
	words=("${words[@]/#\~\//$HOME/}")
	mapfile -t answer < <("${words[0]}" --complete "${words[@]:1}" 2>/dev/null)
	case ${answer[0]-} in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	command) _command_offset $((answer[1] + 1 + COMP_CWORD - cword)) ;;
	words)
		# Readline replaces only $2, which starts after the word's last = or colon.
		kept=${words[cword]%"$2"}
		answer=("${answer[@]:1}")
		COMPREPLY=("${answer[@]#"$kept"}")
		;;
	esac
}

complete -F _probe probe
