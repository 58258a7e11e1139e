--- Draft once, then feed problems back, keeping only improvements.
local p = params {
  rounds = { 2, type = "integer", min = 0, doc = "most repair calls" },
  system = { "prompts.plain", doc = "module that gives the system prompt" },
  fast_path = { "fastpath.clean", doc = "module that decides when to stop" },
  feedback = { "feedback.full", doc = "module that words the problems" },
}
local prompt, rank = require "lib.prompt", require "lib.rank"
local system, done, feedback = require(p.system), require(p.fast_path), require(p.feedback)

---@param messages Message[]
---@return Verdict
local function ask(messages) return residual(extract(model_chat(messages))) end

local best = keep(task.code and residual(task.code) or ask(prompt.draft(task, system)))
for _ = 1, p.rounds do
  if done(best) then break end
  local attempt = ask(prompt.revise(task, best.code, feedback(best), system))
  if rank.better(attempt, best) then best = keep(attempt) end
end
return best
