-- Mends an error, renames a field and follows names, with Neovim's own client counting the columns.

local encoding = os.getenv("ENCODING")

local function await(what, condition)
  assert(vim.wait(120000, condition, 10), "timed out waiting for " .. what)
end

local function same(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. " is not " .. vim.inspect(expected))
end

local function from_cursor()
  return vim.api.nvim_get_current_line():sub(vim.api.nvim_win_get_cursor(0)[2] + 1)
end

local function move_to(line, piece)
  vim.api.nvim_win_set_cursor(0, { line, vim.fn.getline(line):find(piece, 1, true) - 1 })
end

local function ask(method)
  local params = vim.lsp.util.make_position_params(0, encoding)
  local _, response = next(assert(vim.lsp.buf_request_sync(0, method, params, 120000)))
  return assert(response.result, vim.inspect(response))
end

local function session()
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.general = { positionEncodings = { encoding } }
  local client = vim.lsp.start_client({
    cmd = { "heff", "lsp" },
    root_dir = vim.fn.getcwd(),
    capabilities = capabilities,
    offset_encoding = encoding,
    flags = { debounce_text_changes = 0 },
  })
  vim.lsp.buf_attach_client(0, client)

  await("the error", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  same(vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col), "cart.count")
  vim.api.nvim_buf_set_text(0, found.lnum, found.col, found.lnum, found.col, { "show " })
  await("the error to go", function() return #vim.diagnostic.get(0) == 0 end)

  move_to(6, "count")
  same(ask("textDocument/hover").contents.value:match("count : %a+"), "count : Int")
  same(vim.tbl_map(function(item) return item.label end, ask("textDocument/completion").items), { "owner", "count" })

  move_to(6, "owner")
  vim.lsp.buf.rename("buyer")
  await("the rename", function() return vim.fn.getline(6):find("buyer") ~= nil end)
  vim.cmd("silent wall")

  move_to(6, "show")
  vim.lsp.buf.definition()
  await("the library", function() return vim.fn.expand("%:t") == "prelude.hf" end)
  same(from_cursor():sub(1, 6), "show :")
end

local ok, why = pcall(session)
io.stderr:write(why or "")
vim.cmd(ok and "qall!" or "cquit")
