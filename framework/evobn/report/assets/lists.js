// Long lists: one that scrolls says so, and the keyboard can skip any.

const FEW_BUTTONS = 10;

// Many systems hide their scroll bars.
function markMore(box) {
  const ways = [
    box.scrollHeight - box.scrollTop > box.clientHeight + 2 && "↓",
    box.scrollWidth - box.scrollLeft > box.clientWidth + 2 && "→",
  ].filter(Boolean);
  if (ways.length) box.dataset.more = `more ${ways.join(" ")}`;
  else delete box.dataset.more;
}

const resizing = new ResizeObserver((changes) => changes.forEach(({ target }) => markMore(target)));
document.addEventListener("scroll", ({ target }) => target.matches?.(".scroll, #panel") && markMore(target), true);

function prepareLists(root) {
  for (const box of root.querySelectorAll(".scroll")) resizing.observe(box);
  for (const list of root.querySelectorAll(".scroll, .chips")) {
    if (list.querySelectorAll("button").length <= FEW_BUTTONS) continue;
    const [skip, end] = [element("button", { class: "skip" }, "Skip this list"), element("div", { tabindex: -1 })];
    skip.addEventListener("click", () => end.focus());
    list.before(skip);
    list.after(end);
  }
}
