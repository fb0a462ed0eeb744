//! A real client: Neovim, with no screen, runs `neovim.lua`.

use super::{project, repository};

/// With CRLF, and characters of two, three and four bytes before the names.
const CART: &str = "\
module shop.cart\r
\r
type Cart = { owner : String, count : Int }\r
\r
describe : Cart -> String\r
describe cart = \"é 籠 🛒 \" ^ cart.owner ^ \" 🧾 \" ^ cart.count\r
";

#[test]
fn neovim_edits_a_project() {
    if !crate::machine::has(&["nvim"]) {
        return;
    }
    for encoding in ["utf-16", "utf-8"] {
        let till =
            "module shop.till\n\nimport shop.cart as C\n\nname : C.Cart -> String\nname cart = \"🛒\" ^ cart.owner\n";
        let sandbox = project(&[("src/shop/cart.hf", CART), ("src/shop/till.hf", till)]);
        let mut neovim = sandbox.command(".", "nvim");
        let script = repository("crates/heff/tests/commands/editor/neovim.lua");
        neovim.args(["--headless", "--clean", "-n", "src/shop/cart.hf", "-S"]).arg(script).env("ENCODING", encoding);
        let output = neovim.output().expect("this test needs Neovim");
        assert!(output.status.success(), "{encoding}: {}", String::from_utf8_lossy(&output.stderr));
        let mended = CART.replace("owner", "buyer").replace("^ cart.count", "^ show cart.count");
        assert_eq!(sandbox.read("src/shop/cart.hf"), mended);
        assert_eq!(sandbox.read("src/shop/till.hf"), till.replace("owner", "buyer"));
    }
}
