"use strict";
// Each <figure> shows one of its entries. A menu lists what is left by the menus before it.
for (const [name, entries] of Object.entries(JSON.parse(document.getElementById("figures").textContent))) {
  const figure = document.getElementById(name);
  if (!figure) continue;
  const menus = [...figure.querySelectorAll("select")];
  const draw = () => {
    let left = entries;
    menus.forEach((menu, level) => {
      const chosen = menu.value;
      const choices = [...new Set(left.map((entry) => entry.menus[level]))];
      menu.replaceChildren(...choices.map((choice) => new Option(choice, choice, false, choice === chosen)));
      menu.parentElement.hidden = new Set(entries.map((entry) => entry.menus[level])).size < 2 && menu.name === "Measure";
      left = left.filter((entry) => entry.menus[level] === menu.value);
    });
    const { data, layout } = left[0].figure;
    const plot = figure.querySelector(".plot");
    plot.style.height = `${layout.height}px`;
    figure.querySelector("figcaption").textContent = left[0].caption ?? "";
    Plotly.react(plot, data, layout, {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [["toImage", "zoom2d", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: name },
    });
  };
  figure.querySelector(".menus").addEventListener("change", draw);
  draw();
}
