import { type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const SECTION = "gcn";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const onChange = workspace.onDidChangeConfiguration(async (change): Promise<void> => {
    if (change.affectsConfiguration(`${SECTION}.path`)) {
      await deactivate();
      await start();
    }
  });
  context.subscriptions.push(onChange);
  await start();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
  client = undefined;
}

async function start(): Promise<void> {
  const settings = workspace.getConfiguration(SECTION);
  const command = settings.get<string>("path") || "gcn-lsp";
  client = new LanguageClient(
    SECTION,
    "gcn-lsp",
    { command, args: ["--stdio"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ language: "gcn", scheme })),
      initializationOptions: settings,
      synchronize: { configurationSection: SECTION },
    },
  );
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start ${command}. Install it with the other gcn tools, or set gcn.path.`);
  }
}
