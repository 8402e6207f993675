const { commands, extensions } = require("vscode");

exports.activate = async ({ workspaceState }) => {
  if (workspaceState.get("opened")) return;
  await workspaceState.update("opened", true);
  const { contributes } = extensions.getExtension("pi-timeline.pi-timeline").packageJSON;
  await commands.executeCommand(`workbench.view.extension.${contributes.viewsContainers.activitybar[0].id}`);
  await commands.executeCommand("piTimeline.startPi");
};
