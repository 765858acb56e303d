/**
 * Buffers that are read into again and again. In a worker, 2 GB of fresh ones cost some five seconds of garbage
 * collection and page faults, several times the copy itself.
 */
export class BufferPool {
  private readonly lent = new WeakSet<ArrayBufferLike>();
  private readonly free: ArrayBufferLike[] = [];

  take(size: number): Buffer {
    const spare = this.free.pop();
    const memory = spare && spare.byteLength >= size ? spare : Buffer.allocUnsafeSlow(size).buffer;
    this.lent.add(memory);
    return Buffer.from(memory, 0, size);
  }

  /** Nothing may use these bytes afterwards. Those that did not come from here are ignored. */
  giveBack({ buffer }: Uint8Array): void {
    if (this.lent.delete(buffer)) this.free.push(buffer);
  }
}
