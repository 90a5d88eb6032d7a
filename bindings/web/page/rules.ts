// Turns a change of how assets are read into rules of rnc.toml. Each rule is whole, so it needs no guess beside it.

import type { Game } from "./game";
import type { Item } from "./items";
import type { Form, Rule } from "./protocol";

const names = ({ path }: Rule) => [path].flat();

/** What the user or the engine has said of an asset, without the keys that only name it. */
function said(game: Game, item: Item): Rule | undefined {
  const isIts = (rule: Rule) => rule.kind !== undefined && names(rule).includes(item.name);
  return game.decisions.asset?.findLast(isIts) ?? game.look.guesses.find(isIts);
}

/** A key that is undefined is taken out. A new kind starts with no other key. */
export function readAs(game: Game, changes: [Item, Form][]): void {
  const forms: Record<string, Form> = {};
  const rules = changes.map(([item, change]): Rule => {
    const isNewKind = change.kind !== undefined && change.kind !== item.form.kind;
    const old = said(game, item);
    forms[item.path] = { ...(isNewKind ? {} : item.form), ...change };
    const kept = isNewKind ? { name: old?.name } : { kind: item.form.kind, ...old, guessed: undefined };
    return { ...kept, ...change, path: item.name };
  });
  game.decide({ asset: withRules(game, rules) }, undefined, forms);
}

/** The game's rules, with these in place of any that said the same assets' forms. */
export function withRules(game: Game, rules: Rule[]): Rule[] {
  const paths = new Set(rules.map((rule) => `${rule.path}`));
  const isReplaced = (rule: Rule) => paths.has(`${rule.path}`) && !rule.name;
  return [...(game.decisions.asset ?? []).filter((rule) => !isReplaced(rule)), ...rules];
}
