--- Stop when only findings of low or medium severity remain.
---@param v Verdict
---@return boolean
return function(v)
  for _, finding in ipairs(v.findings) do
    if finding.severity == "high" or finding.severity == "critical" then return false end
  end
  return #v.errors == 0
end
