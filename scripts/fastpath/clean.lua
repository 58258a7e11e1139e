--- Stop when nothing is left that a model could fix. No reply brings back a missing scanner.
---@param v Verdict
---@return boolean
return function(v) return v.status ~= "residual" end
