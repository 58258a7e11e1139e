--- Ask once, with a secure-coding prompt and no loop.
local p = params {
  system = { "prompts.secure", doc = "module that gives the system prompt" },
}
local prompt = require "lib.prompt"

return residual(extract(model_chat(prompt.draft(task, require(p.system)))))
