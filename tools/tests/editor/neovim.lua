-- Opens a file, waits for its diagnostic, applies the fix as a user would, and saves once the diagnostic has gone.

-- selene: allow(undefined_variable)
local vim = vim

local function await(what, holds)
  assert(vim.wait(60000, holds, 10), "timed out waiting for " .. what)
end

vim.cmd.edit(vim.fn.fnameescape(arg[1]))
await("a diagnostic", function()
  return #vim.diagnostic.get(0) > 0
end)
local diagnostic = vim.diagnostic.get(0)[1]
io.write(("line %d: %s\n"):format(diagnostic.lnum + 1, diagnostic.code))

vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred
  end,
})
await("the fix", function()
  return vim.bo.modified
end)
await("the diagnostic to go", function()
  return #vim.diagnostic.get(0) == 0
end)
vim.cmd.write()
