//! The app, progress, completions and history, in real shells under tmux.

use crate::sandbox::{Sandbox, eventually};

struct Terminal {
    sandbox: Sandbox,
}

const PLAIN: &str = "env PS1='ready> ' bash --norc";

impl Terminal {
    /// A shell in a new project, with an untidy file.
    fn start(shell: &str) -> Option<Terminal> {
        crate::machine::has(&["tmux", shell.split(' ').next()?]).then_some(())?;
        let sandbox = Sandbox::new();
        sandbox.run(".", "heff init shop");
        sandbox.write("shop/my notes.hf", "x  =  1\n");
        sandbox.write("shop/my notes.txt", "");
        sandbox.write(".bashrc", "PS1='ready> '\neval \"$(heff completions bash)\"\n");
        sandbox.write(".zshrc", "PS1='ready> '\neval \"$(heff completions zsh)\"\n");
        let fish = "set fish_greeting\nset fish_autosuggestion_enabled 0\nfunction fish_prompt; echo 'ready> '; end\n\
                    heff completions fish | source\n";
        sandbox.write(".config/fish/config.fish", fish);
        // Without this directory, fish starts to read every manual page.
        sandbox.write(".local/share/fish/generated_completions/.keep", "");
        let terminal = Terminal { sandbox };
        terminal.tmux(&["new-session", "-d", "-x", "100", "-y", "30", shell]);
        terminal.shows("ready>");
        Some(terminal)
    }

    fn tmux(&self, words: &[&str]) -> String {
        let mut tmux = self.sandbox.command("shop", "tmux");
        tmux.env("SHELL", "/bin/sh").args(["-u", "-f", "/dev/null", "-S"]).arg(self.sandbox.path("tmux"));
        let output = tmux.args(words).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    /// Each is text, or a key as tmux names it.
    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        eventually(|| self.screen(), |screen| screen.contains(text))
    }

    /// Waits until the last line is the prompt and this text.
    #[track_caller]
    fn prompts(&self, text: &str) -> String {
        eventually(|| self.screen(), |screen| screen.trim_end().ends_with(format!("ready> {text}").trim_end()))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn the_app_filters_fills_in_a_form_and_runs_it() {
    let Some(terminal) = Terminal::start(PLAIN) else { return };
    terminal.press(&["heff", "Enter"]);
    assert!(terminal.shows("❯ init").contains("completions"));
    terminal.press(&["format"]);
    assert!(!terminal.shows("❯ fmt").contains("init"));
    terminal.press(&["Enter", "Enter"]);
    terminal.shows("FILE is required");
    terminal.press(&["Escape"]);
    terminal.shows("❯ fmt");
    terminal.press(&["Enter", "my", "Tab", "Down", "Space"]);
    terminal.shows("$ heff fmt --check 'my notes.hf'");
    terminal.press(&["Enter"]);
    assert_eq!(terminal.prompts("").trim_end(), "ready> heff\nheff fmt --check 'my notes.hf'\nmy notes.hf\nready>");
}

#[test]
fn an_unfinished_command_opens_its_form_and_escape_leaves() {
    let Some(terminal) = Terminal::start(PLAIN) else { return };
    terminal.press(&["heff type-at package.hf", "Enter"]);
    terminal.shows("❯ OFFSET");
    terminal.press(&["ten", "Enter"]);
    assert!(terminal.shows("invalid value 'ten'").contains("$ heff type-at package.hf ten"));
    terminal.press(&["Escape"]);
    assert_eq!(terminal.prompts("").trim_end(), "ready> heff type-at package.hf\nready>");
}

#[test]
fn progress_is_cleared_and_is_only_for_terminals() {
    let Some(terminal) = Terminal::start(PLAIN) else { return };
    // `get` waits for as long as the store is locked.
    terminal.sandbox.write(".cache/heff/mod/.lock", "");
    let lock = std::fs::File::open(terminal.sandbox.path(".cache/heff/mod/.lock")).unwrap();
    lock.lock().unwrap();
    terminal.press(&["heff get", "Enter"]);
    terminal.shows("waiting for another");
    lock.unlock().unwrap();
    assert_eq!(terminal.prompts("").trim_end(), "ready> heff get\nready>");

    terminal.tmux(&["pipe-pane", "cat > ~/recorded"]);
    terminal.press(&["TERM=dumb heff test; heff test 2>&1 | cat; echo done $?", "Enter"]);
    let recorded = eventually(|| terminal.sandbox.read("recorded"), |recorded| recorded.contains("done 0"));
    assert!(recorded.contains("tests hold") && !recorded.contains("testing"), "{recorded}");
}

#[test]
fn watched_tests_run_again_after_a_save_by_rename() {
    let Some(terminal) = Terminal::start(PLAIN) else { return };
    terminal.press(&["heff test --watch", "Enter"]);
    terminal.shows("waiting for a change");
    for (old, new, verdict) in [("Hello, heff", "Goodbye", "0/1 tests hold"), ("Goodbye", "\"", "E0150")] {
        terminal.sandbox.write("draft", &terminal.sandbox.read("shop/test/greeting.hf").replace(old, new));
        terminal.sandbox.run(".", "mv draft shop/test/greeting.hf");
        terminal.shows(verdict);
    }
    terminal.press(&["C-c"]);
    terminal.prompts("");
}

#[test]
fn a_program_under_dev_reads_the_terminal() {
    let Some(terminal) = Terminal::start(PLAIN) else { return };
    terminal.sandbox.replace(
        "shop/app/shop/main.hf",
        "print (greeting \"world\")",
        "do\n  print (debug (<- readStdin))",
    );
    terminal.press(&["heff dev", "Enter"]);
    terminal.shows("running shop");
    terminal.press(&["typed", "Enter", "C-d"]);
    assert!(terminal.shows("shop ended").contains(r#""typed\n""#));
    terminal.press(&["C-c"]);
    assert!(!terminal.prompts("").contains("building"));
}

fn check_shell(shell: &str, history: &str) {
    let Some(terminal) = Terminal::start(shell) else { return };
    for (typed, completed) in [
        ("heff pub", "heff publish"),
        ("heff fmt --ch", "heff fmt --check"),
        ("heff fmt -c my\\ n", "heff fmt -c my\\ notes.hf"),
        ("heff check sr\t\t", "heff check src/shop/greeting.hf"),
        ("heff run --rel\tpa", "heff run --release package.hf"),
        ("heff dev s", "heff dev shop"),
        ("heff doc --out=sr", "heff doc --out=src/"),
        ("heff completions z", "heff completions zsh"),
    ] {
        terminal.press(&[typed, "Tab"]);
        terminal.prompts(completed);
        terminal.press(&["C-u"]);
        terminal.prompts("");
    }
    terminal.press(&["heff", "Enter"]);
    terminal.shows("❯ init");
    terminal.press(&["fmt", "Enter", "my", "Tab", "Enter"]);
    eventually(|| terminal.sandbox.read("shop/my notes.hf"), |text| text == "x = 1\n");
    terminal.prompts("");
    terminal.press(&["heff completions", "Enter"]);
    terminal.shows("○ fish");
    terminal.press(&["Escape"]);
    terminal.prompts("");
    terminal.press(&[
        &format!("{history} | grep fmt.. > ../kept; {history} | grep -cx '[[:space:]]*heff' >> ../kept"),
        "Enter",
    ]);
    let kept = eventually(|| terminal.sandbox.read("kept"), |kept| kept.ends_with("0\n") || kept.ends_with("1\n"));
    let kept: Vec<_> = kept.lines().filter(|line| !line.contains("grep")).map(str::trim).collect();
    assert_eq!(kept, ["heff fmt 'my notes.hf'", "0"]);
}

#[test]
fn bash_completes_and_keeps_the_chosen_command() {
    check_shell("bash", "fc -ln 1");
}

#[test]
fn zsh_completes_and_keeps_the_chosen_command() {
    check_shell("zsh -d", "fc -ln 1");
}

#[test]
fn fish_completes_and_keeps_the_chosen_command() {
    check_shell("fish", "history");
}
