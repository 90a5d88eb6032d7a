// Turns a change of how assets are read into rules of rnc.toml. Each rule is whole, so it needs no guess beside it.

import type { Game } from "./game";
import type { Item } from "./items";
import type { Form, Rule } from "./protocol";
import { nameOf } from "./work";

const names = ({ path }: Rule) => [path].flat();

/** What the user or the engine has said of an asset, without the keys that only name it. */
export function said(game: Game, item: Item): Rule | undefined {
  const isIts = (rule: Rule) => rule.kind !== undefined && names(rule).includes(item.name);
  return game.decisions.asset?.findLast(isIts) ?? game.look.guesses.find(isIts);
}

/** How a rule names a palette. One that the engine has cut out of other data has no name there, but a place. */
export function ruleForPalette(game: Game, rule: Form["palette"]): Form["palette"] {
  const palette = game.find(rule);
  const [outer, name] = palette?.path.split(/\.parts\/(?=[^/]*$)/) ?? [];
  const part = game.find(outer)?.form.parts?.find((it) => it.name === name);
  if (!palette || !part?.added) return rule;
  return {
    in: nameOf(outer),
    at: part.at,
    colours: part.colours,
    count: game.view(palette).value.colours.length,
  };
}

/**
 * A key that is undefined is taken out, and a new kind starts with no other key. Until the engine has looked again,
 * an asset shows with the third form of its change, if it has one.
 */
export function readAs(game: Game, changes: [Item, Form, Form?][], typedInto?: string): void {
  const forms: Record<string, Form> = {};
  const rules = changes.map(([item, change, meanwhile]): Rule => {
    const isNewKind = change.kind !== undefined && change.kind !== item.form.kind;
    const old = said(game, item);
    forms[item.path] = { ...(isNewKind ? {} : item.form), ...change, ...meanwhile };
    const kept = isNewKind ? { name: old?.name } : { kind: item.form.kind, ...old, guessed: undefined };
    const rule = { ...kept, ...change, path: item.name };
    return { ...rule, palette: ruleForPalette(game, rule.palette) };
  });
  game.decide({ asset: withRules(game, rules) }, typedInto, forms);
}

/** The game's rules, with these in place of any that said the same assets' forms. */
export function withRules(game: Game, rules: Rule[]): Rule[] {
  const paths = new Set(rules.map((rule) => `${rule.path}`));
  const isReplaced = (rule: Rule) => paths.has(`${rule.path}`) && !rule.name;
  return [...(game.decisions.asset ?? []).filter((rule) => !isReplaced(rule)), ...rules];
}
