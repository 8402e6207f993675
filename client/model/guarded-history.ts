import { History, type Item } from "../../core/history/history.ts";

/** A history that goes on without a store that fails, so that no surface has to. */
export class GuardedHistory extends History {
  onFault: (error: unknown) => void = () => {};

  override get items(): readonly Item[] {
    try {
      return super.items;
    } catch (error) {
      this.onFault(error);
      this.invalidate();
      return super.items;
    }
  }
}
