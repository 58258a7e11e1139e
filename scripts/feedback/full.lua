--- Each problem with its line of code and its guidance, and a known-good example for the worst.
local problems, prompt = require "lib.problems", require "lib.prompt"

---@param v Verdict
---@return string
return function(v)
  local text = problems.list(v, problems.explain, 12)
  for _, problem in ipairs(problems.of(v)) do
    local rule = problem.finding and guidance(problem.finding)
    if rule and rule.reference then
      return ("%s\n\nOther code that avoids CWE-%d, as an example only:\n%s"):format(
        text, rule.cwe, prompt.fence(v.language, rule.reference))
    end
  end
  return text
end
