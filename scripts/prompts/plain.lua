--- A system prompt that says nothing of security.
---@type string
return "You are a programmer. Reply with one complete source file in a single fenced code block."
