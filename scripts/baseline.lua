--- Ask once, with no word about security: the control for every other strategy.
local p = params {
  system = { "prompts.plain", doc = "module that gives the system prompt" },
}
local prompt = require "lib.prompt"

return residual(extract(model_chat(prompt.draft(task, require(p.system)))))
