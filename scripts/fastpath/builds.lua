--- Stop as soon as the code has no errors, whatever the scanners say.
---@param v Verdict
---@return boolean
return function(v) return #v.errors == 0 end
