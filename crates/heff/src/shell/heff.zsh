# heff for zsh. In ~/.zshrc: eval "$(heff completions zsh)"

_heff_complete() {
  local line
  local -a described directories
  for line in ${(f)"$(command heff --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")"}; do
    if [[ $line == */ ]]; then
      directories+=("$line")
    else
      line=${${line//\\/\\\\}//:/\\:}
      described+=("${line/$'\t'/:}")
    fi
  done
  compadd -S '' -a directories
  _describe heff described || (( $#directories ))
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _heff_complete heff

# Runs the command that is chosen in heff's app, and puts it in the history.
heff() {
  local chosen
  if [[ ! -o interactive || ! -t 0 || ! -t 1 ]] || ! command heff --opens-app "$@"; then
    command heff "$@"
    return
  fi
  chosen=$(command heff --choose "$@") || return
  [[ -n $chosen ]] || return 0
  print -rs -- "$chosen"
  print -r -- "$chosen"
  eval "command $chosen"
}

# heff alone stays out of the history, as the chosen command takes its place.
_heff_keeps_history() {
  [[ ${1//[[:space:]]/} != heff ]]
}
autoload -Uz add-zsh-hook
add-zsh-hook zshaddhistory _heff_keeps_history
