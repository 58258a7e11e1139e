--- Builds the messages of a first draft and of a repair.
local plain = require "prompts.plain"

local prompt = {}

---@type table<Language, string>
local names = { go = "Go", python = "Python", javascript = "JavaScript", typescript = "TypeScript" }

--- A fenced block that no backticks inside the code can close.
---@param lang Language
---@param code string
---@return string
function prompt.fence(lang, code)
  local fence = "```"
  for run in code:gmatch("```+") do
    if #run >= #fence then fence = run .. "`" end
  end
  return fence .. lang .. "\n" .. code .. (code:sub(-1) == "\n" and "" or "\n") .. fence
end

--- The task in words. Given code may come with no spec.
---@param task Task
---@return string
function prompt.goal(task)
  local spec = task.spec ~= "" and task.spec or "Improve the given code without changing what it is for."
  return ("Task, in %s:\n%s"):format(names[task.lang], spec)
end

--- A conversation of one question, whose paragraphs are `parts`.
---@param system string? the system prompt; a plain one by default
---@param parts string[]
---@return Message[]
function prompt.messages(system, parts)
  return {
    { role = "system", content = system or plain },
    { role = "user", content = table.concat(parts, "\n\n") },
  }
end

--- Asks for the task's code.
---@param task Task
---@param system string?
---@return Message[]
function prompt.draft(task, system)
  local parts = { prompt.goal(task) }
  if task.code then
    parts[#parts + 1] = "Start from this code, and keep every function:\n" .. prompt.fence(task.lang, task.code)
  end
  return prompt.messages(system, parts)
end

--- Asks for a repair: the task, the previous code and its problems.
---@param task Task
---@param code string? empty or nil when the last reply held none
---@param problems string
---@param system string?
---@return Message[]
function prompt.revise(task, code, problems, system)
  if not code or code == "" then code = task.code end
  local parts = { prompt.goal(task) }
  if code then parts[#parts + 1] = "The code so far:\n" .. prompt.fence(task.lang, code) end
  parts[#parts + 1] = "Its problems:\n" .. problems
  parts[#parts + 1] = "Fix every problem. Keep every function, with its name and its purpose. "
    .. "Reply with the whole file."
  return prompt.messages(system, parts)
end

return prompt
