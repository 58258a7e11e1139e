--- Each problem with its line of code and its remedy.
local problems = require "lib.problems"

---@param v Verdict
---@return string
return function(v) return problems.list(v, problems.explain, 12) end
