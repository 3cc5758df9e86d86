type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Stops after the chunk that passes `maxBytes`. */
async function readChunks(
  source: Chunks,
  maxBytes: number,
  onChunk?: () => void,
): Promise<{ chunks: Uint8Array[]; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of source) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) return { chunks, isWhole: false };
    onChunk?.();
  }
  return { chunks, isWhole: true };
}

/** The start of a stream, which may run one chunk past `maxBytes`. */
export async function readStart(source: Chunks, maxBytes: number): Promise<Buffer> {
  const { chunks } = await readChunks(source, maxBytes);
  return Buffer.concat(chunks);
}

/** The whole of a stream, or undefined as soon as it has more than `maxBytes`. */
export async function readStream(source: Chunks, maxBytes: number, onChunk?: () => void): Promise<Buffer | undefined> {
  const { chunks, isWhole } = await readChunks(source, maxBytes, onChunk);
  return isWhole ? Buffer.concat(chunks) : undefined;
}
