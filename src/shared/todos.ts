import * as z from 'zod'

export const todoInput = z.object({
  items: z
    .array(
      z.object({
        text: z.string().trim().min(1).max(500),
        status: z.enum(['pending', 'in_progress', 'done']),
      }),
    )
    .max(100),
})

export type TodoItem = z.infer<typeof todoInput>['items'][number]
