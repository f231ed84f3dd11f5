/** Events by name, each with one typed argument. */
export class Emitter<Events> {
  private readonly listeners: { [Name in keyof Events]?: Set<(event: Events[Name]) => void> } = {};

  /** Listens until the returned function is called, or `signal` aborts. */
  on<Name extends keyof Events>(
    name: Name,
    listener: (event: Events[Name]) => void,
    signal?: AbortSignal,
  ): () => void {
    const listeners = (this.listeners[name] ??= new Set());
    const stop = () => void listeners.delete(listener);
    listeners.add(listener);
    signal?.addEventListener("abort", stop);
    return stop;
  }

  /** The next such event. */
  once<Name extends keyof Events>(name: Name): Promise<Events[Name]> {
    return new Promise((resolve) => {
      const stop = this.on(name, (event) => {
        stop();
        resolve(event);
      });
    });
  }

  protected emit<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    for (const listener of [...(this.listeners[name] ?? [])]) listener(event);
  }
}
