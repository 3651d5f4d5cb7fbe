/** Light or dark: the system's choice, until the user makes their own. */

import { icon } from '../icons';

const STORAGE_KEY = 'cellsight-theme';
const SYSTEM_DARK = matchMedia('(prefers-color-scheme: dark)');
/** A circle, half filled. */
const themeIcon = icon('theme', 'M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20zm0 2v16a8 8 0 0 1 0-16z');

function systemTheme(): string {
  return SYSTEM_DARK.matches ? 'dark' : 'light';
}

/** Applies the theme, and returns the button that changes it. */
export function createThemeButton(): HTMLElement {
  const button = document.createElement('button');
  const theme = () => localStorage.getItem(STORAGE_KEY) ?? systemTheme();
  const other = () => (theme() === 'dark' ? 'light' : 'dark');
  const apply = (): void => {
    // The attribute that JupyterLab sets, which the viewer's styles and canvas follow.
    document.body.dataset.jpThemeLight = `${theme() !== 'dark'}`;
    button.title = button.ariaLabel = `Use the ${other()} theme`;
  };
  button.className = 'cs-page-theme';
  button.append(themeIcon.element({ tag: 'span' }));
  button.onclick = () => {
    if (other() === systemTheme()) localStorage.removeItem(STORAGE_KEY);
    else localStorage.setItem(STORAGE_KEY, other());
    apply();
  };
  SYSTEM_DARK.addEventListener('change', apply);
  apply();
  return button;
}
