// The types that every script may name, beside API from messages.d.ts. They are global because Debian's TypeScript has no @import.
export {};

declare global {
  type Content = import("./dom.js").Content;
  interface ContentList extends Array<Content> {}
  type Corpus = import("./api.js").Corpus;
  type Filter = import("./address.js").Filter;
  type Panel = import("./panel.js").Panel;
  type View = import("./panel.js").View;

  // What browsers have had since 2024, and that TypeScript does not know.
  interface Array<T> {
    toReversed(): T[];
    toSorted(compare?: (a: T, b: T) => number): T[];
  }
  interface MapConstructor {
    groupBy<K, T>(items: Iterable<T>, keyOf: (item: T, index: number) => K): Map<K, T[]>;
  }
}
