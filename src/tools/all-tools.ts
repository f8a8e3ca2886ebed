import type { Tool } from "../agent/tool.ts";
import { readProcessTool, startProcessTool, stopProcessTool } from "./background.ts";
import { readChatTool, switchChatTool } from "./chats.ts";
import { applySubagentTool, askProjectTool, delegateTool } from "./delegating.ts";
import { readDocumentTool, writeDocumentTool } from "./documents.ts";
import { editFileTool, readFileTool, searchFilesTool, writeFileTool } from "./files.ts";
import { blockTaskTool, finishTaskTool, reviewTaskTool } from "./finishing.ts";
import { approveTaskTool, messageTaskTool, updateTaskTool } from "./managing.ts";
import { rememberTool, searchHistoryTool } from "./memory.ts";
import { createProjectTool, deleteProjectTool, proposeHireTool, readOrgTool, readProjectTool } from "./org.ts";
import { presentPlanTool, updateTodosTool } from "./planning.ts";
import { runCommandTool } from "./run-command.ts";
import { sendFileTool } from "./send-file.ts";
import { askUserTool, stayQuietTool, suggestRepliesTool } from "./talking.ts";
import { createTaskTool, listTasksTool, readDiffTool, readTaskTool } from "./tasks.ts";
import { readUsageTool } from "./usage.ts";

/** The order is part of every prompt: changing it costs each conversation its cache. */
export const allTools: Tool[] = [
  createProjectTool,
  readOrgTool,
  readUsageTool,
  createTaskTool,
  listTasksTool,
  readTaskTool,
  messageTaskTool,
  updateTaskTool,
  approveTaskTool,
  readDiffTool,
  runCommandTool,
  readFileTool,
  searchFilesTool,
  writeFileTool,
  editFileTool,
  finishTaskTool,
  blockTaskTool,
  reviewTaskTool,
  rememberTool,
  searchHistoryTool,
  askUserTool,
  suggestRepliesTool,
  sendFileTool,
  readDocumentTool,
  writeDocumentTool,
  readProjectTool,
  deleteProjectTool,
  proposeHireTool,
  startProcessTool,
  readProcessTool,
  stopProcessTool,
  presentPlanTool,
  updateTodosTool,
  delegateTool,
  applySubagentTool,
  askProjectTool,
  readChatTool,
  switchChatTool,
  stayQuietTool,
];
