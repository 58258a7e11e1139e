--- Each problem in one line, with no remedy.
local problems = require "lib.problems"

---@param v Verdict
---@return string
return function(v) return problems.list(v, problems.headline, 12) end
