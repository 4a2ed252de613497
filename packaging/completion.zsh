#compdef probe
# Completion of probe for zsh. `probe --complete` does the work.

local -a typed answer

typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
typed=("${typed[@]/#\~\//$HOME/}")
answer=("${(@f)$("$typed[1]" --complete "${(@)typed[2,-1]}" 2>/dev/null)}")
case $answer[1] in
files) compset -P '--[a-z]##='; _files ;;
folders) compset -P '--[a-z]##='; _files -/ ;;
command) shift $((answer[2] + 1)) words; ((CURRENT -= answer[2] + 1)); _normal ;;
words) compadd -- "${(@)answer[2,-1]}" ;;
*) return 1 ;;
esac
