/** Values that a client cannot take just any of. The tags go into the protocol's schema. */

/**
 * Milliseconds since the epoch, within the range of a `Date`.
 * @minimum -8640000000000000
 * @maximum 8640000000000000
 */
export type Timestamp = number

/**
 * A sub-agent's is its parent's, a dot, and more.
 * @pattern ^[0-9a-f][0-9a-f.-]{0,199}$
 */
export type SessionId = string

/**
 * A name in the file store: the SHA-256 of the content, and an extension.
 * @pattern ^[0-9a-f]{64}\.[a-z0-9]{1,8}$
 */
export type StoredName = string

/**
 * An absolute URL.
 * @format uri
 */
export type Address = string
