import { useEffect, useState } from 'preact/hooks';
import { root } from './site.ts';

export interface Route {
  path: string;
  query: URLSearchParams;
}

type Values = Record<string, string | number | null | undefined>;

/** A link within the dashboard, or to its API. Empty values are left out. */
export function link(path: string, values: Values = {}): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(values)) if ((value ?? '') !== '') query.set(key, String(value));
  return `${root.pathname}${path}${query.toString() ? `?${query}` : ''}`;
}

/** The same view with some of its query changed. */
export function amend({ path, query }: Route, values: Values): string {
  return link(path, { ...Object.fromEntries(query), ...values });
}

export function go(href: string): void {
  history.pushState(null, '', href);
  dispatchEvent(new PopStateEvent('popstate'));
}

function current(): Route {
  return { path: location.pathname.slice(root.pathname.length), query: new URLSearchParams(location.search) };
}

/** What makes a new page, as against a new order or filter of the same one. */
function place({ pathname, searchParams }: URL): string {
  return JSON.stringify([pathname, searchParams.get('page'), searchParams.get('player')]);
}

function follow(event: MouseEvent): void {
  const anchor = event.target instanceof Element ? event.target.closest('a') : null;
  if (!anchor || event.button !== 0 || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const moved = place(new URL(anchor.href)) !== place(new URL(location.href));
  go(anchor.href);
  if (!moved) return;
  // As a page load would: start at the top, for the eye and for the keyboard.
  scrollTo(0, 0);
  document.querySelector('main')?.focus({ preventScroll: true });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    addEventListener('popstate', update);
    addEventListener('click', follow);
    return () => {
      removeEventListener('popstate', update);
      removeEventListener('click', follow);
    };
  }, []);
  return route;
}
