/** The whole of a stream, or undefined as soon as it has more than `maxBytes`. */
export async function readStream(
  source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  maxBytes: number,
  onChunk?: () => void,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of source) {
    length += chunk.length;
    if (length > maxBytes) return undefined;
    chunks.push(chunk);
    onChunk?.();
  }
  return Buffer.concat(chunks);
}
