// Voting by keyboard. A vote is final, so a digit that turns out to begin a follow-up must not cast one.

const TYPING_PAUSE_MS = 450;

export function listenForKeys(prompt) {
  let held = null;

  function release() {
    clearTimeout(held?.timer);
    held?.button.classList.remove("pressed");
    held = null;
  }

  function press(button) {
    release();
    button.click();
  }

  document.addEventListener("keydown", (event) => {
    if (event.target === prompt || event.target.closest("dialog, select") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const stop = document.getElementById("stop");
    const button = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toUpperCase());
    if (event.key === "Escape") {
      release();
      if (!stop.hidden) stop.click();
    } else if (button?.offsetParent && !button.disabled && !held) {
      held = { button, timer: setTimeout(press, prompt.offsetParent ? TYPING_PAUSE_MS : 0, button) };
      button.classList.add("pressed");
    } else if (event.key.length === 1 && (held || event.key !== " ") && prompt.offsetParent) {
      prompt.value += held?.button.dataset.key ?? "";
      release();
      prompt.focus();
    }
  });
}
