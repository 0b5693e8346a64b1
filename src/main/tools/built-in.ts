import { bashTool } from './bash.ts'
import type { ToolContext } from './context.ts'
import { editFileTool } from './edit-file.ts'
import { globTool } from './glob.ts'
import { grepTool } from './grep.ts'
import { readFileTool } from './read-file.ts'
import type { Tool } from './tool.ts'
import { writeFileTool } from './write-file.ts'

const TOOLS = [readFileTool, writeFileTool, editFileTool, bashTool, grepTool, globTool]

export const builtInTools = (context: ToolContext): Tool[] => TOOLS.map((make) => make(context))
