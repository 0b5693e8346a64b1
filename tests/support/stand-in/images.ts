const SIGNATURES = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
}

function jpegSize(data) {
  for (let at = 2; at + 9 < data.length; at += 2 + data.readUInt16BE(at + 2)) {
    const isFrame = data[at + 1] >= 0xc0 && data[at + 1] <= 0xc2
    if (isFrame) return [data.readUInt16BE(at + 7), data.readUInt16BE(at + 5)]
  }
  return [0, 0]
}

function webpSize(data) {
  const kind = data.toString('latin1', 12, 16)
  if (kind === 'VP8X') return [data.readUIntLE(24, 3) + 1, data.readUIntLE(27, 3) + 1]
  if (kind === 'VP8 ') return [data.readUInt16LE(26) & 0x3fff, data.readUInt16LE(28) & 0x3fff]
  const bits = data.readUInt32LE(21)
  return [(bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1]
}

const SIZES = {
  'image/png': (data) => [data.readUInt32BE(16), data.readUInt32BE(20)],
  'image/gif': (data) => [data.readUInt16LE(6), data.readUInt16LE(8)],
  'image/jpeg': jpegSize,
  'image/webp': webpSize,
}

/** Why the API would refuse this image in a request that holds `count` of them, or null. */
export function imageProblem({ media_type: type, data: base64 }, count) {
  if (!base64) return 'image cannot be empty'
  if (base64.length > 10_485_760) {
    return `image exceeds 10 MB maximum: ${base64.length} bytes > 10485760 bytes`
  }
  const data = Buffer.from(base64, 'base64')
  if (data.length < 30 || !SIGNATURES[type]?.test(data.toString('latin1', 0, 12))) {
    return `The image was specified using the ${type} media type, but does not appear to be a valid image`
  }
  const [limit, scope] = count > 20 ? [2000, ' for many-image requests'] : [8000, '']
  return Math.max(...SIZES[type](data)) > limit
    ? `At least one of the image dimensions exceed max allowed size${scope}: ${limit} pixels`
    : null
}
