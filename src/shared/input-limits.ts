/** What a person can put into a message. The window and the engine refuse by the same figures. */

const MB = 1024 * 1024

export const INPUT_LIMITS = {
  /** An image or audio file as it comes in, before scaling. */
  fileBytes: 50 * MB,
  imagePixels: 120_000_000,
  textFileBytes: 2 * MB,
  /** All the text of one message. */
  messageChars: 4_000_000,
  messageImages: 20,
  /** All the images of one message after base64, leaving room in a request of 32 MB. */
  messageImageBytes: 16 * MB,
  draftParts: 5000,
  recordingSecs: 20 * 60,
} as const

export const megabytes = (bytes: number): string => `${Math.ceil((bytes / MB) * 10) / 10} MB`

export const base64Length = (bytes: number): number => Math.ceil(bytes / 3) * 4
