import { type ReactNode, useEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { SignInPage } from "./access/sign-in-page.tsx";
import { ApiError, api } from "./api/client.ts";
import { useMe, useProviders } from "./api/queries.ts";
import { socket } from "./api/socket.ts";
import { CeoPage } from "./rooms/room-view.tsx";
import { Home } from "./shell/home.tsx";
import { lazily } from "./shell/lazily.tsx";
import { Shell } from "./shell/shell.tsx";
import { Boundary } from "./ui/boundary.tsx";
import { Empty, Failure, Loading } from "./ui/states.tsx";

const AutomationPages = lazily(async () => (await import("./automations/pages.tsx")).AutomationPages);
const DashboardPage = lazily(async () => (await import("./dashboard/dashboard-page.tsx")).DashboardPage);
const FilesPage = lazily(async () => (await import("./files/files-page.tsx")).FilesPage);
const DocumentsPage = lazily(async () => (await import("./org/documents-page.tsx")).DocumentsPage);
const ProjectSettingsPage = lazily(async () => (await import("./org/project-settings-page.tsx")).ProjectSettingsPage);
const RosterPage = lazily(async () => (await import("./org/roster-page.tsx")).RosterPage);
const TrashPage = lazily(async () => (await import("./org/trash-page.tsx")).TrashPage);
const SettingsPage = lazily(async () => (await import("./settings/settings-page.tsx")).SettingsPage);
const SetupPage = lazily(async () => (await import("./setup/setup-page.tsx")).SetupPage);
const BoardPage = lazily(async () => (await import("./tasks/board-page.tsx")).BoardPage);
const TaskPage = lazily(async () => (await import("./tasks/task-page.tsx")).TaskPage);
const ThreadPage = lazily(async () => (await import("./threads/thread-page.tsx")).ThreadPage);
const UsagePage = lazily(async () => (await import("./usage/usage-page.tsx")).UsagePage);

export function App(): ReactNode {
  const me = useMe();
  if (me.error instanceof ApiError && me.error.status === 401) return <SignInPage />;
  return (
    <div className="h-dvh">
      {me.data ? <SignedIn /> : me.error ? <Failure error={me.error} onRetry={me.refetch} /> : <Loading />}
    </div>
  );
}

function SignedIn(): ReactNode {
  useEffect(() => socket.connect(), []);
  const hasZone = Boolean(useMe().data?.timeZone);
  // A zone that the hub does not know leaves the org's in force.
  useEffect(() => {
    if (!hasZone) api("PATCH", "/me", { timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone }).catch(() => {});
  }, [hasZone]);
  const providers = useProviders();
  const [path] = useLocation();
  const withModel = (page: ReactNode): ReactNode =>
    providers.data?.length === 0 ? <SetupPage /> : providers.isPending ? <Loading /> : page;
  const pages = (
    <Switch>
      <Route path="/">{withModel(<Home />)}</Route>
      <Route path="/dashboard">{withModel(<DashboardPage />)}</Route>
      <Route path="/ceo">{withModel(<CeoPage />)}</Route>
      <Route path="/projects/:key">{({ key }) => <BoardPage projectKey={key} />}</Route>
      <Route path="/projects/:key/files">{({ key }) => <FilesPage projectKey={key} />}</Route>
      <Route path="/projects/:key/team">{({ key }) => <RosterPage projectKey={key} />}</Route>
      <Route path="/projects/:key/documents">{({ key }) => <DocumentsPage projectKey={key} />}</Route>
      <Route path="/projects/:key/settings">{({ key }) => <ProjectSettingsPage projectKey={key} />}</Route>
      <Route path="/threads/:id">{({ id }) => <ThreadPage id={id} />}</Route>
      <Route path="/automations/:id?/:view?">{(params) => <AutomationPages {...params} />}</Route>
      <Route path="/usage">
        <UsagePage />
      </Route>
      <Route path="/trash">
        <TrashPage />
      </Route>
      <Route path="/tasks">
        <BoardPage />
      </Route>
      <Route path="/tasks/:key">{({ key }) => <TaskPage taskKey={key} />}</Route>
      <Route path="/settings/:tab?/:app?">{({ tab, app }) => <SettingsPage tab={tab} app={app} />}</Route>
      <Route>
        <Empty title="There is no such page">
          <Link href="/" className="link">
            Go to the home page
          </Link>
        </Empty>
      </Route>
    </Switch>
  );
  return (
    <Shell>
      <Boundary key={path}>{pages}</Boundary>
    </Shell>
  );
}
