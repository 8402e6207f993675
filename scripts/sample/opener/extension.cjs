const { commands, extensions, Uri, workspace } = require("vscode");

exports.activate = async ({ workspaceState }) => {
  if (workspaceState.get("opened")) return;
  await workspaceState.update("opened", true);
  const { contributes } = extensions.getExtension("pi-timeline.pi-timeline").packageJSON;
  await commands.executeCommand(`workbench.view.extension.${contributes.viewsContainers.activitybar[0].id}`);
  // The marks of the review appear in this file as the prompts play.
  await commands.executeCommand("vscode.open", Uri.joinPath(workspace.workspaceFolders[0].uri, "src/cart.js"));
  await commands.executeCommand("piTimeline.startPi");
};
