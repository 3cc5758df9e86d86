type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The start of a stream: it stops after the chunk that passes `maxBytes`. */
export async function readStart(source: Chunks, maxBytes: number, onChunk?: () => void): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of source) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
    onChunk?.();
  }
  return Buffer.concat(chunks);
}

/** The whole of a stream, or undefined as soon as it has more than `maxBytes`. */
export async function readStream(source: Chunks, maxBytes: number, onChunk?: () => void): Promise<Buffer | undefined> {
  const bytes = await readStart(source, maxBytes, onChunk);
  return bytes.length > maxBytes ? undefined : bytes;
}
