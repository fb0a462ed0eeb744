# heff for bash. In ~/.bashrc: eval "$(heff completions bash)"

_heff_complete() {
  local words candidate whole skip
  # Without -r, read takes the backslashes out as the shell would.
  # shellcheck disable=SC2162
  read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
  whole=${words[${#words[@]} - 1]%x}
  whole=${whole#[\"\']}
  words[${#words[@]} - 1]=$whole
  # Readline replaces only what follows the last = or : of the word.
  skip=${whole%"${whole##*[=:]}"}
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    COMPREPLY+=("${candidate#"$skip"}")
  done < <(command heff --complete "${words[@]:1}")
}
complete -o filenames -F _heff_complete heff

# Runs the command that is chosen in heff's app, and puts it in the history.
heff() {
  local chosen
  if [[ $- != *i* || ! -t 0 || ! -t 1 ]] || ! command heff --opens-app "$@"; then
    command heff "$@"
    return
  fi
  chosen=$(command heff --choose "$@") || return
  [[ -n $chosen ]] || return 0
  history -s -- "$chosen"
  printf '%s\n' "$chosen"
  eval "command $chosen"
}
