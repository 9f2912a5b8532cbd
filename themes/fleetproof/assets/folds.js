"use strict";

// A link to a folded section, or to a line of source, opens it.
{
  const open = () => {
    const target = document.getElementById(location.hash.slice(1));
    const fold = target?.matches(".folded") ? target.querySelector("details") : target?.closest("details");
    if (fold && !fold.open) {
      fold.open = true;
      target.scrollIntoView();
    }
  };
  addEventListener("hashchange", open);
  open();
}
