--- Ask for several plans to fix the problems, and try each in turn.
local p = params {
  plans = { 3, type = "integer", min = 1, max = 100, doc = "plans to ask for" },
  rounds = { 1, type = "integer", min = 0, doc = "times to ask for plans" },
  system = { "prompts.plain", doc = "module that gives the system prompt" },
  fast_path = { "fastpath.clean", doc = "module that decides when to stop" },
  feedback = { "feedback.full", doc = "module that words the problems" },
}
local prompt, step = require "lib.prompt", require "lib.step"
local system, done, feedback = require(p.system), require(p.fast_path), require(p.feedback)
local planner = ("You review code. Give %d different ways to fix its problems, as a numbered list. Write no code.")
  :format(p.plans)

local best = step.start(system)
for _ = 1, p.rounds do
  if done(best) then break end
  local code, problems, plans = best.code, feedback(best), {}
  if code ~= "" and budget().calls > 1 then
    local parts = { prompt.goal(task), prompt.fence(task.lang, code), "Its problems:\n" .. problems }
    plans = prompt.items(model_chat(prompt.messages(planner, parts)))
  end
  -- With no plan, this is one plain repair.
  for i = 1, math.max(1, math.min(#plans, p.plans)) do
    local advice = problems .. (plans[i] and "\n\nFollow this plan:\n" .. plans[i] or "")
    best = step.prefer(step.ask(prompt.revise(task, code, advice, system)), best)
    if done(best) then break end
  end
end
return best
