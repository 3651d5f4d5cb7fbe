/** Pinning a report as its cell's baseline. */
import { request, type Report } from '../api';
import { showFailure } from '../ui/failure';

/** The button in a cell's summary, whose value is its report's id. */
const SUMMARY_BUTTON = '.cellsight-brief button[name="cellsight-pin"]';
const PIN = 'Pin as baseline';
const UNPIN = 'Unpin baseline';

export function pinLabel(pinned: boolean): string {
  return pinned ? UNPIN : PIN;
}

/** Whether that worked. A failure is shown. */
export async function setPinned(id: string, pinned: boolean): Promise<boolean> {
  try {
    await request<Report>(`reports/${id}`, { method: 'PATCH', body: { pinned } });
    return true;
  } catch (error) {
    void showFailure('Could not change the baseline', error);
    return false;
  }
}

/** A summary is static HTML, so its button does what it says, and then offers the reverse. */
export function serveSummaryButtons(): void {
  const press = async (button: HTMLButtonElement) => {
    const pinned = button.textContent !== UNPIN;
    if (await setPinned(button.value, pinned)) button.textContent = pinLabel(pinned);
  };
  document.addEventListener('click', ({ target }) => {
    if (target instanceof HTMLButtonElement && target.matches(SUMMARY_BUTTON)) void press(target);
  });
}
