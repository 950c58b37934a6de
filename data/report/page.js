"use strict";

const MOST_ZOOM = 24;

for (const viewer of document.querySelectorAll(".viewer")) {
  const pane = viewer.querySelector(".pane");
  const picture = pane.querySelector("img");
  let scale = 1;

  // The picture is resized, not transformed, so that it stays sharp. The point under the pointer stays put.
  const zoom = (factor, pointer) => {
    const frame = pane.getBoundingClientRect();
    const x = pointer ? pointer.clientX - frame.left : frame.width / 2;
    const y = pointer ? pointer.clientY - frame.top : frame.height / 2;
    const next = Math.min(MOST_ZOOM, Math.max(1, scale * factor));
    const left = ((pane.scrollLeft + x) * next) / scale - x;
    const top = ((pane.scrollTop + y) * next) / scale - y;
    scale = next;
    picture.style.width = picture.style.height = `${scale * 100}%`;
    pane.scrollTo(left, top);
  };

  for (const button of viewer.querySelectorAll("button")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  pane.addEventListener("dblclick", (event) => zoom(2, event));
  // A plain wheel scrolls the page; a touchpad's pinch arrives as Ctrl and the wheel.
  const wheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event);
  };
  pane.addEventListener("wheel", wheel, { passive: false });
  picture.addEventListener("pointerdown", (event) => picture.setPointerCapture(event.pointerId));
  picture.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") pane.scrollBy(-event.movementX, -event.movementY);
  });
}

for (const link of document.querySelectorAll(".graph a[href]")) {
  link.addEventListener("click", () => (document.querySelector(link.getAttribute("href")).open = true));
}
