const mostKept = 24;
const largestKept = 4 * 1024 * 1024;

/**
 * Buffers that are read into again and again. In a worker, 2 GB of fresh ones cost some five seconds of garbage
 * collection and page faults, several times the copy itself.
 */
export class BufferPool {
  private readonly lent = new WeakSet<ArrayBufferLike>();
  private readonly free: ArrayBufferLike[] = [];

  take(size: number): Buffer {
    return this.takeAtLeast(size).subarray(0, size);
  }

  /** New ones are a power of two long, so that they fit many later requests. Pages that stay untouched cost nothing. */
  takeAtLeast(size: number): Buffer {
    const fitting = this.free.findIndex(({ byteLength }) => byteLength >= size && byteLength <= 4 * size);
    const memory =
      fitting >= 0 ? this.free.splice(fitting, 1)[0]! : Buffer.allocUnsafeSlow(2 ** Math.ceil(Math.log2(size))).buffer;
    this.lent.add(memory);
    return Buffer.from(memory);
  }

  /** Nothing may use these bytes afterwards. Those that did not come from here are ignored. */
  giveBack(bytes: Uint8Array): void {
    if (this.lent.delete(bytes.buffer)) this.adopt(bytes);
  }

  /** Takes over the whole buffer beneath these bytes, wherever it came from. */
  adopt({ buffer }: Uint8Array): void {
    if (buffer.byteLength <= largestKept && this.free.push(buffer) > mostKept) this.free.shift();
  }
}
