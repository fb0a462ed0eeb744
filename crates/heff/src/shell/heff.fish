# heff for fish. In ~/.config/fish/config.fish: heff completions fish | source

function __heff_complete
    set -l start (commandline --current-token --cut-at-cursor | string unescape)
    command heff --complete (commandline --tokenize --current-process --cut-at-cursor)[2..] "$start"
end
complete --command heff --erase
complete --command heff --no-files --keep-order --arguments '(__heff_complete)'

function heff --description 'Run heff, and keep the command chosen in its app in the history'
    if not status is-interactive; or not isatty stdin; or not isatty stdout; or not command heff --opens-app $argv
        command heff $argv
        return
    end
    set -l chosen (command heff --choose $argv); or return
    test -n "$chosen"; or return 0
    builtin history delete --exact --case-sensitive -- (string join ' ' -- heff (string escape -- $argv))
    commandline --replace -- $chosen
    commandline --function execute
end
